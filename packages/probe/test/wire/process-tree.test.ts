import childProcess from 'node:child_process';
import { EventEmitter } from 'node:events';
import { syncBuiltinESMExports } from 'node:module';
import { expect, onTestFinished, test, vi } from 'vitest';
import { treeKiller } from '../../src/wire/process-tree.js';

function launch(platform) {
  const signalled = vi.spyOn(process, 'kill').mockReturnValue(true);
  const ran = vi.spyOn(childProcess, 'spawnSync').mockImplementation(() => {});
  syncBuiltinESMExports();
  const child = Object.assign(new EventEmitter(), { pid: 4242 });
  onTestFinished(() => {
    child.emit('exit');
    signalled.mockRestore();
    ran.mockRestore();
    syncBuiltinESMExports();
  });
  return { child, signalled, kill: treeKiller(child, platform) };
}

test('on Windows the whole tree is ended, and only while the child lives', () => {
  const { child, signalled, kill } = launch('win32');
  kill('SIGTERM');
  child.emit('exit');
  kill('SIGKILL');
  expect(childProcess.spawnSync.mock.calls).toEqual([
    [expect.stringMatching(/System32\\taskkill\.exe$/), ['/pid', '4242', '/T', '/F'], expect.anything()],
  ]);
  expect(signalled).not.toHaveBeenCalled();
});

test('elsewhere the group is swept as its leader exits, and never signalled again', () => {
  const { child, signalled, kill } = launch('linux');
  kill('SIGTERM');
  child.emit('exit');
  kill('SIGTERM');
  expect(signalled.mock.calls).toEqual([
    [-4242, 'SIGTERM'],
    [-4242, 'SIGKILL'],
  ]);
});
