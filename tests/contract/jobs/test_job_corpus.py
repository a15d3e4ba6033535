"""Real configs, applied and then planned, then edited on the controller and planned.

The sandbox takes a sample. A real controller takes them all; `pytest -s` prints the counts.
"""

import random
import re
from collections import Counter
from copy import deepcopy

import pytest
from lxml import etree

from jenkins_cm.config_xml import loadable, losses, parse, serialise
from tests.contract.jobs import configs
from tests.contract.jobs.configs import folder, job
from tests.support import SHARED

admin, seeder, either = configs.admin, configs.seeder, configs.either

CONFIGS = SHARED / "corpus" / "configs"
SAMPLE_STEP = 12
ROUNDS_ON_REAL = 4
# What the product leaves to Jenkins on purpose, so that editing it is no drift.
NOT_DECLARED = (
    "ancestor-or-self::actions or ancestor-or-self::folderViews"
    " or (self::id and parent::source)"
    " or (self::configVersion and parent::scm)"  # The format's version, which is no setting.
    " or ancestor-or-self::*[contains(name(), 'FolderCredentialsProperty')]"
)

pytestmark = pytest.mark.skipif(not CONFIGS.is_dir(), reason="the corpus is not here")


@pytest.fixture
def idle(jenkins):
    """Other people's jobs have timers and scripts, and none of them may run."""
    jenkins.ui.do("/quietDown")
    for name in ("corpus", "probe"):
        jenkins.ui.create(name, folder())
    yield jenkins
    for name in ("corpus", "probe"):
        jenkins.ui.delete(name)
    jenkins.ui.do("/cancelQuietDown")


def usable_part(jenkins, name, root):
    """The config less the classes that this controller lacks; None if it refuses it outright."""
    root = deepcopy(root)
    made = jenkins.ui.post(
        "/job/probe/createItem", serialise(loadable(root)), params={"name": name}
    )
    if made.status_code != 200:
        return None
    stored = parse(jenkins.loaded_config(f"probe/{name}"), name)
    lost = [root.xpath(loss.path) for loss in losses(root, stored) if loss.is_class]
    for element in (element for found in lost for element in found):
        # A branch source is nothing without its source.
        whole = element.getparent() if element.tag == "source" else element
        whole.getparent().remove(whole)
    return root


def edit(root, chance):
    """Change one thing, as a person might, and say what."""
    candidates = root.xpath(f".//*[not({NOT_DECLARED})]")
    texts = [each for each in candidates if not len(each) and (each.text or "").strip()]
    items = [each for each in candidates if "." in each.tag and len(each)]
    if items and chance.random() < 0.3:
        element = chance.choice(items)
        what = f"removed {root.getroottree().getpath(element)}"
        element.getparent().remove(element)
        return what
    if not texts:
        etree.SubElement(root, "displayName").text = f"edited {chance.random()}"
        return "added displayName"
    element = chance.choice(texts)
    text = element.text
    if text in ("true", "false"):
        element.text = "false" if text == "true" else "true"
    elif number := re.fullmatch(r"(-?\d+)(\.\d+)?", text):
        element.text = f"{int(number[1]) + 7}{number[2] or ''}"
    else:
        element.text = f"{text}x"
    return f"changed {root.getroottree().getpath(element)}"


def settings(xml):
    """To tell whether Jenkins took an edit. It makes up ids, and adds empty lists as it likes."""
    root = parse(xml, "live")
    return Counter(
        (element.getparent().tag, element.tag, (element.text or "").strip())
        for element in root.xpath(f".//*[not({NOT_DECLARED})]")
        if (element.text or "").strip() or "." in element.tag
    )


def was_dropped(planned, applied):
    """Whether the apply warned of each planned path, or of an element around it."""
    gone = re.findall(r"dropped the field (\S+):", " ".join(applied["warnings"]))
    starts = tuple(f"{path}/" for path in gone)
    return all(f"{path}/".startswith(starts) for path in configs.paths_of(planned))


def plans(workspace, tmp_path):
    fresh = tmp_path / f"state-{len(workspace.runs)}"
    return {"with state": workspace.plan(), "without": workspace.plan("--state-dir", fresh)}


def test_no_false_drift_and_no_missed_edit(idle, either, tmp_path):
    files = sorted(CONFIGS.rglob("*.xml"))[:: 1 if idle.real else SAMPLE_STEP]
    counts, names, lacking = Counter(configs=len(files)), [], []
    for file in files:
        name = f"{file.parent.name}-{file.stem}"
        root = parse(file.read_bytes(), name)
        if (usable := usable_part(idle, name, root)) is None:
            counts["refused by the controller"] += 1
            continue
        if serialise(usable) != serialise(root):
            lacking.append(job(f"corpus/{name}", config_file=str(file)))
        either.write(f"{name}.xml", serialise(usable).encode())
        names.append(f"corpus/{name}")
    counts["less a missing plugin"] = len(lacking)
    if administrator := either.env["JENKINS_USER_ID"] == idle.username:
        either.declare(*lacking)
        whole = either.plan().document["resources"]
        assert [each["ref"] for each in whole if "dropped <" not in (each["message"] or "")] == []
        counts["whose plugin is named"] = sum("is plugin " in each["message"] for each in whole)
    either.declare(*(job(name, config_file=f"{name[7:]}.xml") for name in names))
    faults = []

    def note(kind, run, refs):
        faults.extend(
            f"{kind}: {ref}: {run[ref]['message'] or configs.paths_of(run[ref])}" for ref in refs
        )

    applied = either.apply()
    note("not applied", applied, applied.having("failed"))
    for mode, run in plans(either, tmp_path).items():
        drifted = run.changed + run.having("failed")
        if mode == "without" and not administrator:
            # By rules alone, what Jenkins dropped looks the same as what a person removed.
            again = [ref for ref in run.changed if was_dropped(run[ref], applied[ref])]
            counts["planned again though Jenkins drops it"] = len(again)
            drifted = [ref for ref in drifted if ref not in again]
        note(f"false drift {mode}", run, drifted)

    chance, there = random.Random(1), list(filter(idle.ui.exists, names))
    for _ in range(ROUNDS_ON_REAL if idle.real else 1):
        edits = {}
        for name in there:
            before = idle.loaded_config(name)
            root = parse(before, name)
            what = edit(root, chance)
            idle.ui.post(f"/job/corpus/job/{name[7:]}/config.xml", serialise(root))
            if settings(idle.loaded_config(name)) != settings(before):
                edits[f"job:{name}"] = what
        counts["edits"] += len(edits)
        for mode, run in plans(either, tmp_path).items():
            missed = [ref for ref in edits if run[ref]["status"] != "changed"]
            for ref in missed:
                owned_up = any("cannot be compared" in text for text in run[ref]["warnings"])
                if owned_up and "{AQAAAB" in idle.ui.config(ref[4:]) and mode == "without":
                    counts["secrets that it said it could not compare"] += 1
                else:
                    faults.append(f"missed {mode}: {ref}: {edits[ref]}")
        corrected = either.apply()
        note("not corrected", corrected, corrected.having("failed"))
        again = either.plan()
        note("drift after correcting", again, again.changed)

    print(dict(counts), Counter(fault.partition(":")[0] for fault in faults), *faults, sep="\n")
    assert counts["edits"] > len(names) / 2
    assert not faults
