"""What `doctor` says about hooks."""

from collections.abc import Iterator

from provalume._project import ProjectLocation
from provalume.audit.doctor import Diagnosis
from provalume.capture.waiting_folders import WaitingFolders, is_being_written
from provalume.conversation.traces import Traces
from provalume.errors import StoreError
from provalume.model.sentences import counted


def hook_diagnoses(location: ProjectLocation) -> Iterator[Diagnosis]:
    if location.database is None or not location.has_store:
        return
    try:
        location.refuse_tracked_store()
    except StoreError:
        return  # The store's own check says so. Its log could be a link to any file.
    yield from _waiting(location)
    traces = Traces(location.database)
    last, errors = traces.last_capture(), traces.errors()
    captured = f"last good capture at {last}" if last else "no hook has captured anything yet"
    if traces.paused:
        yield Diagnosis("capture", f"paused; {captured}", "run `provalume resume`.", False)
    else:
        yield Diagnosis("capture", captured)
    # Both start with a time in one format, so they compare as text.
    if recent := [line for line in errors if line > last]:
        detail = f"{counted(len(recent), 'error')} since the last capture; the latest: {recent[-1]}"
        yield Diagnosis("hooks", detail, f"mend its cause; {traces.log} lists them.", False)
    elif errors:
        yield Diagnosis(
            "hooks", f"{counted(len(errors), 'earlier error')}; the latest: {errors[-1]}"
        )


def _waiting(location: ProjectLocation) -> Iterator[Diagnosis]:
    for folder in WaitingFolders(location).all():
        count, lost = sum(not is_being_written(it) for it in folder.records()), folder.losses()
        if (count or lost) and (refusal := folder.refusal()):
            remedy = "delete it, or stop git from tracking it if the records are your own."
            yield Diagnosis(
                "waiting", f"{counted(count, 'record')} refused, as {refusal}", remedy, False
            )
            continue
        if count:
            remedy = "run `provalume status` where the store can be written."
            yield Diagnosis(
                "waiting", f"{counted(count, 'record')} in {folder.path}", remedy, False
            )
        if lost:
            remedy = f"see their times in {folder.loss_log}, and delete it to clear this."
            yield Diagnosis("lost", f"{counted(lost, 'record')} could not be kept", remedy, False)
