"""The process in which users' bots play. It answers `apart.Host`, until its input closes."""

import mmap
import os
import pickle
import sys


def main() -> None:
    # The pipes become private, so that a bot which prints or reads cannot disturb them.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    path, sys.path[:], sys.argv[:] = pickle.load(requests)
    with open(path, "r+b") as file:
        place = memoryview(mmap.mmap(file.fileno(), 0)).cast("q")
    if os.name == "posix":
        os.unlink(path)  # So that nothing is left, however the command ends.
    from st_agents._load.guest import Guest  # This file runs as a script.
    from st_env import SchottenError

    guest = Guest(place)
    while requests.peek(1):
        method, arguments = pickle.load(requests)
        try:
            reply = getattr(guest, method)(*arguments)
        except (SchottenError, KeyboardInterrupt) as error:
            reply = error
        pickle.dump(reply, replies)
        replies.flush()


if __name__ == "__main__":
    main()
