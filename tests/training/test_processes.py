"""Real processes: killed, several at once, and on a lesser processor."""

import json
import os
import signal
import socket
import subprocess
import sys
import time

import pytest
import torch
from safetensors.torch import load_file

from tests.toys import COMMAND, EXAMPLE, run_command

pytestmark = pytest.mark.slow
TORCHRUN = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2", "--master-addr", "127.0.0.1"]


def arguments(out, *more):
    small = ["model.hidden_size=32", "model.encoder_layers=1", "dev_size=21", "evaluations=2", "use_cpu=true"]
    return ["train", "--data", EXAMPLE, "--source", "en", "--target", "fr", "--out", out, "--set", *small, *more]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return str(server.getsockname()[1])


def two_processes(*more):
    return [*TORCHRUN, "--master-port", free_port(), "-m", "seq2seq_hf", *more]


def last_checkpoint(out):
    return max((int(file.parent.name.split("-")[1]) for file in out.glob("checkpoints/*/run_state.json")), default=0)


def wait_until(condition, process):
    deadline = time.monotonic() + 180
    while not condition():
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.003)


def metrics(out):
    return json.loads((out / "metrics.json").read_text())


def test_kill_9_at_any_moment_loses_nothing(tmp_path):
    settings = ["checkpoint_seconds=0", "model.dropout=0.1", "--steps", "60"]
    assert run_command(*arguments(tmp_path / "whole", *settings)).returncode == 0
    out = tmp_path / "killed"
    moments = [
        lambda: (out / "run.json").exists(),
        lambda: (
            (out / "checkpoints" / "checkpoint-12" / "config.json").exists() or last_checkpoint(out) > 12
        ),  # mid-save
        lambda: last_checkpoint(out) >= 35,
        lambda: last_checkpoint(out) == 60,  # while the final model is written
    ]
    for moment in moments:
        with subprocess.Popen([*COMMAND, *arguments(out, *settings)], stderr=subprocess.DEVNULL) as process:
            wait_until(moment, process)
            process.kill()
    done = run_command(*arguments(out, *settings))
    assert "Resuming from step 60" in done.stderr
    weights = [load_file(folder / "model.safetensors") for folder in (out, tmp_path / "whole")]
    torch.testing.assert_close(*weights, rtol=0, atol=0)
    assert len(metrics(out)["history"]) == len(metrics(tmp_path / "whole")["history"])


def test_sigterm_leaves_a_usable_model(tmp_path):
    command = [*COMMAND, *arguments(tmp_path, "checkpoint_seconds=1", "--minutes", "5")]
    with subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8") as process:
        wait_until(lambda: last_checkpoint(tmp_path), process)
        process.terminate()
        assert "same command again" in process.communicate()[1]
    assert process.returncode == 128 + signal.SIGTERM
    assert run_command("translate", "Hello.", "--model", tmp_path).stdout.strip()


def test_two_processes_match_one_and_count_each_dev_pair_once(tmp_path):
    settings = ["model.dropout=0", "optimizer=adamw", "batch_tokens=300", "bf16=false", "--steps", "8"]
    assert run_command(*arguments(tmp_path / "one", *settings)).returncode == 0
    subprocess.run(two_processes(*arguments(tmp_path / "two", *settings)), check=True, timeout=300)
    one, two = metrics(tmp_path / "one"), metrics(tmp_path / "two")
    assert one["dev"]["en-fr"]["sentences"] == two["dev"]["en-fr"]["sentences"] == 21
    for key in ("loss", "eval_loss"):
        curves = [[entry[key] for entry in run["history"] if key in entry] for run in (one, two)]
        assert curves[0] == pytest.approx(curves[1], abs=2e-3)
    biases = [load_file(tmp_path / name / "model.safetensors")["lm_head.bias"] for name in ("one", "two")]
    torch.testing.assert_close(*biases, rtol=0, atol=1e-5)


def test_two_processes_share_a_time_budget_and_resume(tmp_path):
    settings = arguments(tmp_path, "checkpoint_seconds=1", "--minutes", "0.2")
    with subprocess.Popen(two_processes(*settings), stderr=subprocess.DEVNULL) as process:
        wait_until(lambda: last_checkpoint(tmp_path), process)
        process.terminate()
    assert not metrics(tmp_path)["finished"]
    done = subprocess.run(two_processes(*settings), capture_output=True, encoding="utf-8", timeout=300)
    assert done.stderr.count("Resuming from step") == 1, done.stderr
    assert metrics(tmp_path)["finished"]


def test_training_and_translating_work_with_onednn_limited_to_avx2(tmp_path):
    environment = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}
    done = run_command(*arguments(tmp_path, "--steps", "5"), env=environment)
    assert (done.returncode, "fp32" in done.stderr) == (0, True), done.stderr
    assert "gare" in run_command("translate", "Where is the station?", env=environment).stdout


def test_accelerate_launches_two_processes(tmp_path):
    launch = [sys.executable, "-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes", "2"]
    meeting = ["--main_process_ip", "127.0.0.1", "--main_process_port", free_port()]
    command = [*launch, *meeting, "-m", "seq2seq_hf", *arguments(tmp_path, "--steps", "5")]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300)
    assert "2 × 1 CPU thread" in done.stderr, done.stderr
    assert metrics(tmp_path)["finished"]
