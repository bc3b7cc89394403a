"""What `doctor` says about hooks."""

from collections.abc import Iterator

from provalume._project import ProjectLocation
from provalume.audit.doctor import Diagnosis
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
