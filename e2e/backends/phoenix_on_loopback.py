"""`phoenix serve` without its gRPC port, which listens on every interface whatever host is set.

This runs in Phoenix's own environment.
"""

from phoenix.server.grpc_server import GrpcServer
from phoenix.server.main import main


async def stay_closed(self):
    pass


GrpcServer.__aenter__ = stay_closed
main()
