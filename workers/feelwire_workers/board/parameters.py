"""What several requests have in common: the view, a target and a period."""

from datetime import datetime
from typing import Annotated

from fastapi import Depends, HTTPException, Query, Request

from feelwire.periods import Period
from feelwire.view import View
from feelwire_workers.viewing import Views


def _view(request: Request) -> View:
    views: Views = request.app.state.views
    return views.open()


Viewed = Annotated[View, Depends(_view)]


def _period(
    view: Viewed,
    start: Annotated[datetime | None, Query(description="By default, the first post.")] = None,
    end: Annotated[datetime | None, Query(description="By default, the last post.")] = None,
) -> Period:
    return view.period(start, end)


def known_target(
    view: Viewed, target: Annotated[str, Query(description="A target's id, or its name.")]
) -> str:
    by_name = (key for key, name in view.targets.items() if name.casefold() == target.casefold())
    found = target if target in view.targets else next(by_name, None)
    if found is None:
        raise HTTPException(404, f"nothing is stored for the target {target[:200]!r}")
    return found


During = Annotated[Period, Depends(_period)]
TargetId = Annotated[str, Depends(known_target)]
