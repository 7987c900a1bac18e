import shutil
from datetime import timedelta

import pytest
from support import workspace

from les_core.attacks.catalogue import Attack
from les_core.base.workspace import Workspace
from les_core.classroom.challenges.challenge import Challenge, Rules, now
from les_core.classroom.challenges.creating import create_challenge


@pytest.fixture(scope="session")
def made(tmp_path_factory):
    home = tmp_path_factory.mktemp("teacher")
    attacks = [Attack.of("fgsm", eps=1), Attack.of("fgsm", eps=4)]
    rules = Rules.checked(
        name="One", deadline=now() + timedelta(1), attacks=attacks, images=60, per_hour=2, eps=3
    )
    return create_challenge(Workspace(home, home, home), rules, "photo-tiles")


@pytest.fixture
def challenge(made, home):
    shutil.copytree(made.folder.parents[1], home / "classroom")
    return Challenge.find(workspace(), "one")
