import os
import signal


def pytest_addoption(parser):
    parser.addoption("--cuda", action="store_true", help="leave the GPU visible, for test_cuda.py")


def pytest_configure(config):
    # A shell starts background jobs with Ctrl-C ignored, which the programs under test would inherit.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if not config.getoption("--cuda"):  # Training would choose a GPU, where no run repeats exactly.
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
