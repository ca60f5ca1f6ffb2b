"""Where the server listens, and the links that lead to it."""

import ipaddress
import socket
from dataclasses import dataclass, field

import psutil

from bossa_core.environment import variable
from bossa_core.serving.keys import Keys

_EVERY_INTERFACE = ("", "0.0.0.0", "::")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


@dataclass(frozen=True)
class Site:
    """The server's address."""

    host: str
    port: int
    base_path: str = ""
    https: bool = False
    # The address of a reverse proxy or a hosting service in front of the server.
    public_url: str = field(default_factory=lambda: variable("BOSSA_PUBLIC_URL", ""))

    @property
    def is_shared(self) -> bool:
        return bool(self.public_url) or not is_loopback(self.host)

    @property
    def local_url(self) -> str:
        return self._url("127.0.0.1" if self.host in _EVERY_INTERFACE else self.host)

    def visitor_urls(self) -> list[str]:
        """The addresses that visitors can use. They come from the network interfaces: nothing outside is asked."""
        if self.public_url:
            return [f"{self.public_url}/"]
        if self.host not in _EVERY_INTERFACE:
            return [self.local_url]
        addresses = [each for interface in psutil.net_if_addrs().values() for each in interface]
        hosts = [each.address for each in addresses if each.family == socket.AF_INET]
        reachable = [host for host in hosts if not is_loopback(host) and not ipaddress.ip_address(host).is_link_local]
        return [self._url(host) for host in reachable] or [self.local_url]

    def _url(self, host: str) -> str:
        path = f"{self.base_path.strip('/')}/".lstrip("/")
        return f"http{'s' * self.https}://{f'[{host}]' if ':' in host else host}:{self.port}/{path}"


def welcome(site: Site, keys: Keys) -> str:
    """What the terminal shows when the server starts."""
    owner_urls = [site.local_url, *(site.visitor_urls() if site.public_url else [])]
    lines = ["BOSSA Lab is running. Ctrl+C stops it.", "", "Owner's link, with every right. Keep it to yourself:"]
    lines += [f"  {keys.link(url, 'token')}" for url in owner_urls]
    if site.is_shared:
        lines += ["", "Visitors' link, with the access code:"]
        lines += [f"  {keys.link(url, 'code')}" for url in site.visitor_urls()]
    return "\n".join(["", *lines, ""])
