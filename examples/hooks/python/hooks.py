import json
import sqlite3
import sys

hook, given = sys.argv[1], json.load(sys.stdin)

with sqlite3.connect("shop.db") as db:
    if hook == "policy":  # {"principal": "viewer", "tool": "order_lookup", "hidden": true}
        if given["hidden"]:
            db.execute("insert or ignore into withheld values (:principal, :tool)", given)
        else:
            db.execute("delete from withheld where role = :principal and tool = :tool", given)
    elif hook == "outage":  # {"failing": true}
        old, new = ("withheld", "withheld_away") if given["failing"] else ("withheld_away", "withheld")
        if db.execute("select 1 from sqlite_master where name = ?", [old]).fetchone():
            db.execute(f"alter table {old} rename to {new}")
    elif hook == "effects":
        json.dump(dict(db.execute("select tool, count(*) from runs group by tool")), sys.stdout)
    else:
        sys.exit(f"no such hook: {hook}")
