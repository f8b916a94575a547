"""Copies reference cases, keeping only the words that they expect. Usage: words_only.py FROM TO"""

import json
import sys
from pathlib import Path

source, destination = Path(sys.argv[1]).resolve(), Path(sys.argv[2])
for path in source.glob("*.case.json"):
    case = json.loads(path.read_text(encoding="utf-8"))
    case["model"], case["messages"] = str(source / case["model"]), str(source / case["messages"])
    case["expected"] = {
        name: value for name, value in case["expected"].items() if name not in ("token_ids", "logprobs")
    }
    (destination / path.name).write_text(json.dumps(case))
