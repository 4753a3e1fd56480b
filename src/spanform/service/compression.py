"""Compressed bodies. None is ever inflated far past its limit, however large it would become."""

import gzip
import io
import mmap
import zlib
from typing import Final, Literal

import cramjam

from spanform.service.failure import Failure

Compression = Literal["none", "gzip", "deflate", "zstd", "snappy", "lz4"]

_WINDOW_BITS: Final = {"gzip": 31, "deflate": 15}
_FASTEST: Final = 1
_STREAMS: Final = {"zstd": cramjam.zstd, "snappy": cramjam.snappy, "lz4": cramjam.lz4}
_SNAPPY_STREAM: Final = b"\xff\x06\x00\x00sNaPpY"  # Collectors have sent both blocks and streams as `snappy`
_BUFFER_FULL: Final = "failed to write whole buffer"  # cramjam has one type of error for all causes


def compress(data: bytes, compression: Compression) -> bytes:
    """Exporters offer only what zlib writes."""
    return data if compression == "none" else zlib.compress(data, _FASTEST, _WINDOW_BITS[compression])


def inflate(body: bytes, compression: Compression, max_size: int) -> bytes:
    """Raises Failure."""
    if compression == "none" or not body:
        return body
    try:
        if compression in _WINDOW_BITS:
            data = _inflate_zlib(body, _WINDOW_BITS[compression], max_size)
        elif compression == "snappy" and not body.startswith(_SNAPPY_STREAM):
            data = _inflate_snappy_block(body, max_size)
        else:
            with mmap.mmap(-1, max_size, mmap.MAP_PRIVATE) as room:  # only the pages that are written take memory
                data = room[: _STREAMS[compression].decompress_into(body, room)]
    except (zlib.error, gzip.BadGzipFile, EOFError, cramjam.DecompressionError) as error:
        if str(error) == _BUFFER_FULL:
            raise too_large(max_size) from None
        raise Failure("invalid", f"the body is not valid {compression}") from None
    if len(data) > max_size:
        raise too_large(max_size)
    return data


def too_large(max_size: int) -> Failure:
    return Failure("too_large", f"the request is larger than the limit of {max_size} bytes")


def _inflate_zlib(body: bytes, window_bits: int, max_size: int) -> bytes:
    """Stops one byte past the limit."""
    inflater = zlib.decompressobj(window_bits)
    data = inflater.decompress(body, max_size + 1)
    if len(data) <= max_size and not inflater.eof:
        raise EOFError
    if inflater.unused_data:  # gzip allows several members in a row
        return gzip.GzipFile(fileobj=io.BytesIO(body)).read(max_size + 1)
    return data


def _inflate_snappy_block(body: bytes, max_size: int) -> bytes:
    if cramjam.snappy.decompress_raw_len(body) > max_size:
        raise too_large(max_size)
    return bytes(cramjam.snappy.decompress_raw(body))
