"""Who answers at an address. A client of one provider's API is often pointed at another provider."""

import re
from functools import lru_cache
from typing import Final
from urllib.parse import urlsplit

from spanform.model import SELF_HOSTED

_LOCAL_PORTS: Final = (11434, 1234)  # Ollama's and LM Studio's
_ADDRESS_LENGTH: Final = 256


def seller_at(address: str, port: int | None = None) -> str | None:
    """A provider's id in `genai-prices`, or SELF_HOSTED. None for any other host or URL, which may be a proxy."""
    return _seller_at(address[:_ADDRESS_LENGTH].partition("?")[0], port)


@lru_cache(512)
def _seller_at(address: str, port: int | None) -> str | None:
    try:
        url = urlsplit(address if "://" in address else f"//{address}")
        host, port = url.hostname or "", url.port or port
    except ValueError:  # such as a bare IPv6 address
        host = ""
    if port in _LOCAL_PORTS:
        return SELF_HOSTED
    if not host.rpartition(".")[2].isalpha():  # an IP address
        return None
    # Loaded on first use: a process that prices nothing is spared the data's memory and start-up time.
    from genai_prices.data import providers

    return next((seller.id for seller in providers if re.match(seller.api_pattern, f"https://{host}{url.path}")), None)
