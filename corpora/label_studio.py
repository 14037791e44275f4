"""Turns Label Studio's tasks into plain records, each with the spans of the one annotation that counts."""

from typing import Any

from .reading import Reading, Record

_ATTEMPTS = ("annotations", "completions")  # The second is what old releases called them.


def reviewed_tasks(records: list[Record], reading: Reading) -> list[Record]:
    """Records of other tools pass unchanged. A task that no one has annotated is not one without entities."""
    tasks = [record for _, record in records if isinstance(record.get("data"), dict)]
    if not reading.needs_tags:
        return [(line, _flat(record)) for line, record in records]
    if any("annotation_id" in record for _, record in records):
        return _last_of_each_task(records, reading)
    wanted = ("predictions",) if reading.options.tag_column == "predictions" else (*_ATTEMPTS, "predictions")
    # Predictions count only in a file of pre-annotations. Beside annotations, they are what no one has checked.
    field = next((name for name in wanted if any(_attempts(task, name, is_any=True) for task in tasks)), None)
    if field is None:
        if any(task.get("annotations") == [] and "predictions" in task for task in tasks):
            raise reading.error(None, "none of its tasks has an annotation or a prediction.")
        return [(line, _flat(record)) for line, record in records]
    reviewed, other_kinds, targets = [], set(), set()
    for line, record in records:
        if isinstance(record.get("data"), dict):
            if (regions := _regions(record, field, line, reading)) is None:
                continue
            targets |= {str(each["to_name"]) for each in regions if each.get("type") == "labels" and "to_name" in each}
            if len(targets) > 1:
                cause = f"has spans over several texts of a task: {', '.join(sorted(targets))}."
                raise reading.error(line, f"{cause} Export those of one text at a time.")
            other_kinds |= {str(region.get("type", "labels")) for region in regions} - {"labels"}
            record = {**record["data"], field.replace("completions", "annotations"): _spans(regions, line, reading)}
        reviewed.append((line, record))
    if other_kinds and not any(record.get(name) for _, record in reviewed for name in wanted):
        raise reading.error(None, f"has results of the kind {min(other_kinds)!r}, but no `labels` over plain text.")
    return reviewed


def label_fields(records: list[Record]) -> list[str]:
    """CSV and JSON-MIN have a field for each of a project's sets of labels, under a name of the project's choice."""
    return list(
        dict.fromkeys(
            name
            for _, record in records
            if "annotation_id" in record
            for name, value in record.items()
            if isinstance(value, list) and any(isinstance(span, dict) and "labels" in span for span in value)
        )
    )


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    return {**record["data"], **record} if isinstance(record.get("data"), dict) else record


def _attempts(task: dict[str, Any], field: str, *, is_any: bool = False) -> list[dict[str, Any]]:
    """With `is_any`, also those that were cancelled."""
    attempts = task.get(field)
    found = [each for each in attempts if isinstance(each, dict)] if isinstance(attempts, list) else []
    return [each for each in found if "result" in each and (is_any or not each.get("was_cancelled"))]


def _regions(task: dict[str, Any], field: str, line: int, reading: Reading) -> list[dict[str, Any]] | None:
    """Those of the annotation that is marked as ground truth, or else of the last."""
    name = f"task {task['id']}" if "id" in task else "the task"
    if not (attempts := _attempts(task, field)):
        reading.report(line, "skipped", f"{name} has no accepted {field.removesuffix('s')}")
        return None
    used = max(range(len(attempts)), key=lambda index: (bool(attempts[index].get("ground_truth")), index))
    if len(attempts) > 1:
        which = f"number {used + 1}" + (f" (id {attempts[used]['id']})" if "id" in attempts[used] else "")
        reading.report(line, "annotated twice", f"{name} has {len(attempts)} {field}; {which} is used")
    regions = attempts[used]["result"]
    if not (isinstance(regions, list) and all(isinstance(region, dict) for region in regions)):
        raise reading.error(line, f"expected a list of regions in the result of {name}, but found {str(regions)[:80]}.")
    return regions


def _spans(regions: list[dict[str, Any]], line: int, reading: Reading) -> list[Any]:
    return _labelled([each.get("value") for each in regions if each.get("type", "labels") == "labels"], line, reading)


def _labelled(spans: list[Any], line: int, reading: Reading) -> list[Any]:
    def has_label(span: Any) -> bool:
        if not isinstance(span, dict) or span.get("labels") or not set(span) <= {"start", "end", "text", "labels"}:
            return True
        reading.report(line, "skipped", f"the span {str(span.get('text', span))[:40]!r} has no label")
        return False

    return list(filter(has_label, spans))


def _last_of_each_task(records: list[Record], reading: Reading) -> list[Record]:
    """CSV and JSON-MIN have a record for each annotation, and one with no `annotation_id` for a task that has none."""
    tasks: dict[str, Record] = {}
    for index, (line, record) in enumerate(records):
        task, annotation = str(record.get("id", index)), record.get("annotation_id")
        if annotation in (None, ""):
            reading.report(line, "skipped", f"task {task} has no accepted annotation")
            continue
        key = f"{task} {[value for name, value in record.items() if name == 'text']}"  # Joined exports repeat ids.
        if key in tasks:
            reading.report(line, "annotated twice", f"task {task} has several annotations; id {annotation} is used")
        fields = {name: _labelled(value, line, reading) for name, value in record.items() if isinstance(value, list)}
        tasks[key] = line, record | fields
    return list(tasks.values())
