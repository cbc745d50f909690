from collections.abc import AsyncGenerator, Mapping
from typing import Any

from ._api import Api
from ._settings import check_names

PAGE_SIZE = 100


class Listing:
    """A route that lists in pages, the field that holds its items, and the filters that it takes."""

    def __init__(self, page: type[Any], route: str, field: str, filters: type) -> None:
        self._page, self._route, self._field, self._filters = page, route, field, filters

    async def items(self, api: Api[Any], where: Mapping[str, object], oldest_first: bool) -> AsyncGenerator[Any, None]:
        check_names(where, self._filters)
        query = {**where, "limit": PAGE_SIZE, "order_by": "created_at ASC" if oldest_first else None}
        while True:
            page = await api.call(self._page, self._route, query=query)
            for item in page[self._field]:
                yield item
            if not page["has_more"]:
                return
            query["cursor"] = page["next_cursor"]

    async def count(self, api: Api[Any], where: Mapping[str, object]) -> int:
        check_names(where, self._filters)
        page = await api.call(self._page, self._route, query={**where, "limit": 1, "include_total": True})
        return int(page["total"])
