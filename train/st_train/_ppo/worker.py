"""A process that `team.assembled` starts. It follows the leader, and never outlives it."""

import os
import sys
import threading


def _leave_with_leader() -> None:
    os.read(0, 1)
    os._exit(0)


def main() -> None:
    threading.Thread(target=_leave_with_leader, daemon=True).start()
    from st_env import SchottenError

    from .run import follow
    from .team import choose_device, joined

    device, rank, size, meeting = sys.argv[1:]
    try:
        with joined(choose_device(device), int(rank), int(size), meeting) as team:
            follow(team)
    except (SchottenError, RuntimeError) as error:
        sys.exit(f"worker {rank} stopped: {str(error).splitlines()[0]}")


if __name__ == "__main__":
    main()
