"""Replays what callers did with the release, and fails on any outcome that has lost or changed something."""

import argparse
import sys
import tempfile
import traceback
from pathlib import Path

import api
import app
import stored
from machine import FIXTURES, RELEASE, REPOS, Machine
from recording import Recording

import cli

SCENARIOS = {
    "cli": cli.replay,
    "api": api.replay,
    "app": app.replay,
    "stored": stored.replay,
    "archive": stored.replay_archive,
}


def run(name: str, programs: Path, records: bool) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        machine = Machine(programs, Path(folder).resolve())
        places = {str(machine.root): "$HOME", str(FIXTURES): "$FIXTURES"}
        recording = Recording(RELEASE / f"{name}.jsonl", places, records)
        with machine.running("examples/toy_hub", *REPOS) as hub:
            machine.hub = hub.stdout.readline().strip()
            if name == "disk":
                stored.leave(machine, recording, hub)
                return []
            try:
                SCENARIOS[name](machine, recording)
            except (LookupError, OSError, TypeError, ValueError):
                # A step could not go on from an earlier one, whose faults say why.
                return [*recording.faults, traceback.format_exc()]
        recording.close()
        print(f"{name}: {len(recording.seen)} steps, {len(recording.faults)} broken", flush=True)
        return recording.faults


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("programs", type=Path, help="a build of the workspace with all its targets, such as target/debug")
parser.add_argument("--record", action="store_true", help="write the recordings: only from a build of the release")
args = parser.parse_args()
names = ["disk", *SCENARIOS] if args.record else SCENARIOS
faults = [f"{name}: {fault}" for name in names for fault in run(name, args.programs.resolve(), args.record)]
sys.exit("\n".join(faults) or None)
