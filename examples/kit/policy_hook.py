import json
import sys
from pathlib import Path

change = json.load(sys.stdin)  # {"principal": "viewer", "tool": "order_lookup", "hidden": true}
marker = Path("withheld", f"{change['principal']}.{change['tool']}")

if change["hidden"]:
    marker.parent.mkdir(exist_ok=True)
    marker.touch()
else:
    marker.unlink(missing_ok=True)
