"""Hosts, addresses and secrets, as both the proxy and the Hub handle them."""

import hmac
import ipaddress
import socket
from urllib.parse import urlsplit


def address_of(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    """None for a name."""
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def hostname_in(url: str) -> str:
    """In lower case, or "" if there is none. A Host header needs `//` before it."""
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""


def authority(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def reached_at(host: str, port: int) -> str:
    """Where a client on this machine finds a server, which may listen on every interface."""
    if (address := address_of(host)) and address.is_unspecified:
        host = "::1" if address.version == 6 else "127.0.0.1"
    return authority(host, port)


def listening_socket(host: str, port: int) -> socket.socket:
    return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)


def same_secret(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode())
