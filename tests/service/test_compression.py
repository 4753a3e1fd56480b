import cramjam
import pytest

from spanform.service.compression import inflate
from spanform.service.failure import Failure

MEGABYTE = bytes(1_000_000)


@pytest.mark.parametrize(
    ("compression", "body"),
    [
        ("zstd", bytes(cramjam.zstd.compress(MEGABYTE)) * 100_000),
        ("lz4", bytes(cramjam.lz4.compress(MEGABYTE)) * 1_000),
        ("snappy", bytes(cramjam.snappy.compress(MEGABYTE)) * 100),
        ("snappy", b"\xff\xff\xff\xff\x0f"),  # a block that claims 4 GiB
    ],
    ids=["zstd", "lz4", "snappy stream", "snappy block"],
)
def test_inflating_stops_at_the_limit(compression, body):
    """Each would be refused as invalid if it were read to its broken end."""
    with pytest.raises(Failure, match="larger than the limit of 2000000 bytes"):
        inflate(body + b"broken", compression, 2_000_000)
