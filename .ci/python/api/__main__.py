"""Serves the toys on loopback, calls them with OpenAI's and Anthropic's clients, and puts one under pressure."""

import argparse

import chat
import completions
import messages
import pressure
import responses
import transcriptions
from serving import serving


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", required=True)
    parser.add_argument("--requests", type=int, default=2000)
    args = parser.parse_args()

    loops = [chat.tool_loop, responses.tool_loop, messages.tool_loop]
    with serving(args.bin, "toy-tools") as server:
        for loop in loops:
            loop(server)
    checks = [chat.check, responses.check, messages.check, completions.check, transcriptions.check]
    with serving(args.bin, "toy") as server:
        for check in checks:
            check(server)
        pressure.soak(server, args.requests)
        pressure.flood(server)
    print(f"api: {len(loops) + len(checks) + 2} passed, 0 failed")


if __name__ == "__main__":
    main()
