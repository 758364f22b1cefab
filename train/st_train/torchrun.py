"""torchrun for one machine, listening on 127.0.0.1 alone. It takes the arguments of torchrun.

    python -m st_train.torchrun --nproc-per-node 2 -m st_train train --minutes 1 --out runs/two

torchrun's own store listens on every interface, whatever its `--master-addr`. It shares a store that
its process has already opened on that port, so one is opened here first.
"""

import socket
import sys

_HOST = "127.0.0.1"


def _main(arguments: list[str]) -> None:
    from torch.distributed import TCPStore, run

    listener = socket.create_server((_HOST, 0))
    port = listener.getsockname()[1]
    store = TCPStore(
        _HOST,
        port,
        is_master=True,
        wait_for_workers=False,
        multi_tenant=True,
        master_listen_fd=listener.detach(),
    )
    run.main([f"--master-addr={_HOST}", f"--master-port={store.port}", f"--local-addr={_HOST}", *arguments])


if __name__ == "__main__":
    _main(sys.argv[1:])
