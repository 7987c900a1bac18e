"""Servers that strangers reach: behind nginx, set up as the manual says, and without a door."""

import os
import re
import shutil
import subprocess
from contextlib import contextmanager

import pytest
from driving import free_port, serving, wait_for_port
from playwright.sync_api import expect
from support import ROOT, wait_until

from les_core.base.workspace import CHECKPOINTS

NGINX = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
CERTIFICATE = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=127.0.0.1"


@contextmanager
def proxying(folder, port, upstream):
    location = re.search("```nginx\n(.*?)```", (ROOT / "docs/hosting.md").read_text(), re.S)[1]
    files = ["-keyout", "key.pem", "-out", "certificate.pem"]
    subprocess.run(["openssl", *CERTIFICATE.split(), *files], cwd=folder, check=True)
    spools = "".join(
        f"{kind}_temp_path {folder / kind};"
        for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/pid; events {{}}"
        f"http {{ access_log off; {spools} server {{ listen 127.0.0.1:{port} ssl;"
        "ssl_certificate certificate.pem; ssl_certificate_key key.pem;"
        f"{location.replace('8501', str(upstream))} }} }}"
    )
    log = folder / "nginx.log"
    with subprocess.Popen([NGINX, "-c", folder / "nginx.conf", "-e", log]) as proxy:
        try:
            log.touch()
            wait_for_port(port, proxy, log)
            yield
        finally:
            proxy.kill()


def data_options(visitor):
    visitor.page.get_by_role("combobox", name="Data").click()
    visitor.page.get_by_role("option").first.wait_for()
    options = visitor.page.get_by_role("option").all_inner_texts()
    visitor.page.keyboard.press("Escape")
    return options


def test_on_a_private_server_only_the_link_makes_the_owner(visit, server):
    person = visit(server, stranger=True)
    person.open("train?owner=WRONG")
    person.sees("That owner's link is not valid here")
    person.page.get_by_role("link", name="Back to the app").click()
    person.sees("You are a visitor")
    assert data_options(person) == ["photo-tiles"]
    person.page.goto(server.owner_link)
    person.page.locator("h1").wait_for()
    expect(person.page).to_have_url(f"{server.url}/")
    person.page.go_back()
    expect(person.page).to_have_url(re.compile("/train"))
    person.page.go_forward()
    expect(person.page).to_have_url(f"{server.url}/")
    assert "les_" not in person.page.evaluate("document.cookie")
    person.open("train")
    assert {"cifar10", "A folder of images"} <= set(data_options(person))
    expect(person.page.get_by_text("You are a visitor")).to_have_count(0)


@pytest.mark.skipif(not (NGINX and shutil.which("openssl")), reason="needs nginx and openssl")
def test_a_public_server_under_a_prefix_behind_nginx(visit, home, tmp_path, detector):
    detector.save(home / "detectors" / "secret.safetensors")
    port = free_port()
    address = f"https://127.0.0.1:{port}/les"
    flags = ("--public", "--idle-hours", "0.02", "--url", address)
    with serving(home, *flags) as server, proxying(tmp_path, port, server.port):
        server.address = address
        guest, owner = (visit(server, ignore_https_errors=True) for _ in range(2))
        owner.page.goto(server.owner_link)
        owner.page.locator("h1").wait_for()
        owner.go("Class")
        assert owner.page.url == f"{address}/classroom"
        expect(owner.page.locator(".invitation")).to_have_text(address)
        owner.page.close()
        ours = [each for each in owner.page.context.cookies() if each["name"].startswith("les_")]
        assert [(c["path"], c["secure"], c["httpOnly"]) for c in ours] == [("/les", True, True)]

        guest.open("train?run=secret")
        guest.sees("removed after 0.02 hours")
        assert data_options(guest) == ["photo-tiles"]
        expect(guest.page.get_by_text("Your runs")).to_have_count(0)
        guest.page.get_by_text("Import a detector").click()
        # Above the megabyte at which nginx would otherwise stop.
        (large := tmp_path / "large.safetensors").write_bytes(bytes(2_000_000))
        guest.upload(large, CHECKPOINTS / "detectors" / "tiny-imagenet.safetensors")
        guest.sees("large.safetensors is not a usable detector file")
        guest.page.reload()
        copy = guest.download("Detector file", tmp_path / "copy.safetensors")
        (kept,) = home.glob("classroom/visitors/*/detectors/*.safetensors")
        assert copy.read_bytes() == kept.read_bytes()

        guest.open("classroom")
        guest.press("Type a recovery code, or the teacher code")
        for answer in ["That is not the code"] * 5 + ["Too many wrong codes"]:
            right = answer.startswith("Too")
            guest.type_code(server.code("Teacher") if right else "X")
            guest.sees(answer)
        guest.page.close()
        assert kept.exists()
        os.utime(kept.parents[1], (0, 0))
        wait_until(lambda: not kept.exists())
        assert (home / "detectors" / "secret.safetensors").exists()
