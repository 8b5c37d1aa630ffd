import subprocess
import sys
import zipfile

from tests.browser.harness import ROOT, Server


def test_the_wheel_opens_the_app_with_its_samples_on_loopback(new_visitor, tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    [wheel] = tmp_path.glob("*.whl")
    zipfile.ZipFile(wheel).extractall(tmp_path / "site")
    launch = "import weakcore.cli.main; print(weakcore.__file__, flush=True); weakcore.cli.main.main()"
    with Server(tmp_path, ("-c", launch, "--port"), PYTHONPATH=str(tmp_path / "site")) as server:
        new_visitor(server).sample("pu_spam").sees("336 positive").go("Labels").chart("summary")
        log = server.log.read_text()
        assert str(tmp_path / "site") in log
        assert f"URL: http://127.0.0.1:{server.port}" in log
