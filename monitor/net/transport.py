"""libcurl on the event loop: shared connections, name lookups and timeouts."""

import asyncio
import selectors
from socket import SOCK_STREAM
from typing import ClassVar

import pycurl

from monitor.net.errors import RequestError
from monitor.net.routes import Route
from monitor.net.settings import HttpSettings
from monitor.net.timeouts import loop_timeouts
from monitor.net.transfer import IDLE_SECONDS, NOT_LOOKED_UP, Failure, Handle, Request, Response
from monitor.text import format_duration

_TIMER_SLACK_SECONDS = 0.001  # libcurl rounds to this
_EVENTS = {
    pycurl.POLL_IN: selectors.EVENT_READ,
    pycurl.POLL_OUT: selectors.EVENT_WRITE,
    pycurl.POLL_INOUT: selectors.EVENT_READ | selectors.EVENT_WRITE,
}


class _Sockets:
    """The sockets that libcurl waits for, behind one file descriptor for the event loop.

    libcurl drops a socket after each reply and asks for it again with the next request. Doing as it
    says, as `pycurl.AsyncCurlMulti` does, would double the cost of a request. So an idle socket
    stays registered until it has something to read, or its number may have been given to another.
    """

    def __init__(self) -> None:
        self.selector = selectors.DefaultSelector()
        self._events: dict[int, int] = {}
        self._idle: set[int] = set()

    def watch(self, what: int, socket: int, _multi: object, _data: object) -> None:
        events = _EVENTS.get(what)
        if self._events.get(socket) == selectors.EVENT_READ:
            if events is None:
                self._idle.add(socket)
                return
            if events == selectors.EVENT_READ:
                self._idle.discard(socket)
                return
        self._forget(socket)
        if events:
            self.selector.register(socket, events)
            self._events[socket] = events

    def ready(self) -> list[int]:
        sockets = [key.fd for key, _ in self.selector.select(0)]
        for socket in self._idle.intersection(sockets):
            self._forget(socket)
            sockets.remove(socket)
        return sockets

    def on_opening(self, *_: object) -> int:
        """For when libcurl opens a socket."""
        for socket in list(self._idle):
            self._forget(socket)
        return 0

    def _forget(self, socket: int) -> None:
        self._idle.discard(socket)
        if self._events.pop(socket, None):
            self.selector.unregister(socket)


class _Connections:
    """The connections of one route, and the transfers under way on them."""

    def __init__(self, route: Route) -> None:
        self.was_used = True
        self._route = route
        self._loop = asyncio.get_running_loop()
        self._timeouts = loop_timeouts()
        self._spare: list[Handle] = []
        self._running: dict[pycurl.Curl, Handle] = {}
        self._lookups: dict[tuple[str, int], asyncio.Task[list[str]]] = {}
        self._timer: asyncio.TimerHandle | None = None
        self._starting: asyncio.Handle | None = None
        self._sockets = _Sockets()
        self._multi = pycurl.CurlMulti()
        self._multi.setopt(pycurl.M_SOCKETFUNCTION, self._sockets.watch)
        # Callers limit their own concurrency, and age closes the idle connections.
        self._multi.setopt(pycurl.M_MAXCONNECTS, 2**20)
        self._loop.add_reader(self._sockets.selector.fileno(), self._on_ready)

    @property
    def is_busy(self) -> bool:
        return bool(self._running or self._lookups)

    async def transfer(self, request: Request, settings: HttpSettings) -> Response:
        """One request and its reply, of any status."""
        self.was_used = True
        handle = self._spare.pop() if self._spare else Handle(self._route, self._sockets.on_opening)
        expire = handle.expire
        try:
            handle.prepare(request, settings.max_reply)
            self._timeouts.start(settings.timeout.total_seconds(), expire)
            failure = await self._run(handle)
            if failure and failure[0] in NOT_LOOKED_UP and await self._look_up(handle):
                failure = await self._run(handle)
        except BaseException as error:
            if self._running.pop(handle.curl, None):
                self._multi.remove_handle(handle.curl)
            handle.close()
            if isinstance(error, TimeoutError):
                waited = format_duration(settings.timeout)
                raise RequestError(f"no answer within {waited}", retryable=True) from None
            raise
        finally:
            self._timeouts.stop(expire)
        self._spare.append(handle)
        return handle.take_response(failure, settings.max_reply)

    def close(self) -> None:
        for curl, handle in self._running.items():
            self._multi.remove_handle(curl)
            handle.done.cancel()
        self._running.clear()
        for lookup in self._lookups.values():
            lookup.cancel()
        for handle in self._spare:
            handle.close()
        for call in filter(None, (self._timer, self._starting)):
            call.cancel()
        self._loop.remove_reader(self._sockets.selector.fileno())
        self._multi.close()
        self._sockets.selector.close()

    def _run(self, handle: Handle) -> asyncio.Future[Failure]:
        done = handle.next_step(self._loop)
        self._multi.add_handle(handle.curl)
        self._running[handle.curl] = handle
        # Requests that are ready together go out together, which wakes the server once.
        self._starting = self._starting or self._loop.call_soon(self._start)
        return done

    async def _look_up(self, handle: Handle) -> bool:
        """Gives the handle its peer's addresses, if there are any. Requests share a lookup."""
        peer, done = handle.peer, handle.next_step(self._loop)
        if (lookup := self._lookups.get(peer)) is None:
            lookup = self._lookups[peer] = asyncio.create_task(_addresses(*peer))
            lookup.add_done_callback(lambda _: self._lookups.pop(peer))
        lookup.add_done_callback(lambda _: handle.end_step(None))
        await done
        if addresses := lookup.result():
            handle.give_addresses(addresses)
        return bool(addresses)

    def _on_ready(self) -> None:
        for socket in self._sockets.ready():
            self._multi.socket_action(socket, 0)
        self._collect()
        # After those who have just been answered, so that their next requests go in the same turn.
        self._starting = self._starting or self._loop.call_soon(self._start)

    def _start(self) -> None:
        self._starting = None
        self._multi.socket_action(pycurl.SOCKET_TIMEOUT, 0)
        self._collect()

    def _on_timer(self) -> None:
        self._timer = None
        self._multi.socket_action(pycurl.SOCKET_TIMEOUT, 0)
        self._collect()

    def _collect(self) -> None:
        """Ends the transfers that are done, and sets the timer for when libcurl wants to go on."""
        _, succeeded, failed = self._multi.info_read()
        for curl in succeeded:
            self._end(curl, None)
        for curl, code, text in failed:
            self._end(curl, (code, text))
        if (wait := self._multi.timeout()) >= 0:
            due = self._loop.time() + wait / 1000
            if self._timer is None or due < self._timer.when() - _TIMER_SLACK_SECONDS:
                if self._timer:
                    self._timer.cancel()
                self._timer = self._loop.call_at(due, self._on_timer)

    def _end(self, curl: pycurl.Curl, failure: Failure) -> None:
        self._multi.remove_handle(curl)
        self._running.pop(curl).end_step(failure)


async def _addresses(host: str, port: int) -> list[str]:
    loop = asyncio.get_running_loop()
    try:
        found = await loop.getaddrinfo(host, port, type=SOCK_STREAM)
    except (OSError, UnicodeError):
        return []
    return list(dict.fromkeys(str(address[0]) for *_, address in found))


class Transport:
    """The connections of one event loop, which all of its clients share."""

    _by_loop: ClassVar[dict[asyncio.AbstractEventLoop, "Transport"]] = {}

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._users = 0
        self._routes: dict[Route, _Connections] = {}
        self._timer = self._loop.call_later(IDLE_SECONDS, self._close_idle)

    @classmethod
    def acquire(cls) -> "Transport":
        """The running loop's transport, which stays open until its last user releases it."""
        loop = asyncio.get_running_loop()
        transport = cls._by_loop[loop] = cls._by_loop.get(loop) or cls()
        transport._users += 1
        return transport

    def release(self) -> None:
        self._users -= 1
        if not self._users:
            del self._by_loop[self._loop]
            self._timer.cancel()
            while self._routes:
                self._routes.popitem()[1].close()

    def over(self, route: Route) -> _Connections:
        """The route's connections."""
        if (connections := self._routes.get(route)) is None:
            connections = self._routes[route] = _Connections(route)
        return connections

    def _close_idle(self) -> None:
        """libcurl closes old connections only when it is given a request."""
        self._timer = self._loop.call_later(IDLE_SECONDS, self._close_idle)
        for route, connections in list(self._routes.items()):
            if not (connections.was_used or connections.is_busy):
                self._routes.pop(route).close()
            connections.was_used = False
