"""The script that `child.python_child` runs. It calls a module's `serve(requests, replies)`."""

import importlib
import os
import pickle
import sys

if __name__ == "__main__":
    # The pipes become private, so that code which prints or reads cannot disturb them. On Windows an
    # import also hangs while another thread waits on the standard input.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    module, sys.path[:], sys.argv[:] = pickle.load(requests)
    importlib.import_module(module).serve(requests, replies)
