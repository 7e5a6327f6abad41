"""The chart, on a real API server. The tests stand in for the nodes that it does not have."""

import json
import subprocess
from base64 import b64decode
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from uuid import uuid4

import pytest
from ruamel.yaml import YAML

from mailtable_core.settings import Settings, get_variable_name
from mailtable_tables.limits import MAX_MEMORY_BYTES
from tests.support.servers.base import TOOLS_DIRECTORY
from tests.support.servers.kubernetes import run_control_plane
from tests.support.wait import wait_until

TEST_DIRECTORY = Path(__file__).parent
CHART = TEST_DIRECTORY.parents[1] / "deploy/helm/mailtable"
MINIMAL_VALUES = ("-f", TEST_DIRECTORY / "minimal.yaml")
COMPLETE_VALUES = (*MINIMAL_VALUES, "-f", TEST_DIRECTORY / "complete.yaml")
SERVICES = {"collector", "router", "loader", "sla", "console"}
OPERATORS_KINDS = {
    "ScaledObject": "keda.sh/v1alpha1",
    "ServiceMonitor": "monitoring.coreos.com/v1",
    "PrometheusRule": "monitoring.coreos.com/v1",
}


def run_helm(*arguments, code=0):
    result = subprocess.run(
        [TOOLS_DIRECTORY / "helm/bin/helm", *arguments], capture_output=True, text=True
    )
    assert result.returncode == code, result.stdout + result.stderr
    return result.stderr if code else result.stdout


def render_chart(*values, release="mailtable"):
    """Return the rendered objects by kind, then by name."""
    objects = {}
    for manifest in filter(
        None, YAML(typ="safe").load_all(run_helm("template", release, CHART, *values))
    ):
        objects.setdefault(manifest["kind"], {})[manifest["metadata"]["name"]] = manifest
    return objects


def get_container(workload):
    [container] = workload["spec"]["template"]["spec"]["containers"]
    return container


@pytest.fixture(scope="module")
def api():
    with run_control_plane() as api:
        yield api


@pytest.fixture
def namespace(api):
    """A namespace that admits only pods of the `restricted` security standard."""
    name, labels = f"n{uuid4().hex[:8]}", {"pod-security.kubernetes.io/enforce": "restricted"}
    api.call("/api/v1/namespaces", {"metadata": {"name": name, "labels": labels}})
    api.call(f"/api/v1/namespaces/{name}/serviceaccounts", {"metadata": {"name": "default"}})
    return name


def register_custom_resource(api, kind, api_version):
    """Declare an operator's kind, without the operator's schema."""
    group, version = api_version.split("/")
    plural, open_schema = f"{kind.lower()}s", {"x-kubernetes-preserve-unknown-fields": True}
    schema = {"openAPIV3Schema": {"type": "object", **open_schema}}
    spec = {"group": group, "scope": "Namespaced", "names": {"kind": kind, "plural": plural}}
    spec["versions"] = [{"name": version, "served": True, "storage": True, "schema": schema}]
    definition = {"metadata": {"name": f"{plural}.{group}"}, "spec": spec}
    api.call("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", definition)
    wait_until(lambda: api.call(f"/apis/{api_version}/{plural}"))


def complete_job(api, path):
    job = api.call(path)
    created_at = job["metadata"]["creationTimestamp"]
    conditions = [{"type": kind, "status": "True"} for kind in ("SuccessCriteriaMet", "Complete")]
    job["status"] = {
        "startTime": created_at,
        "completionTime": created_at,
        "conditions": conditions,
    }
    api.call(f"{path}/status", job, "PUT")


@pytest.mark.parametrize("values", [MINIMAL_VALUES, COMPLETE_VALUES], ids=["minimal", "complete"])
def test_chart_passes_strict_lint(values):
    assert "0 chart(s) failed" in run_helm("lint", "--strict", CHART, *values)


@pytest.mark.parametrize(
    ("change", "expected_text"),
    [
        ("services.loader.replica=3", "'replica' not allowed"),
        ("services.sla.autoscaling.kind=keda", "/services/sla/autoscaling/kind"),
        ("services.loader.autoscaling.kind=keda", "serviceMonitor.enabled"),
        ("services.sla.autoscaling.kind=hpa,services.sla.replicas=9", "maxReplicas"),
        ("originals.url=", "/originals"),
        ("originals.url=/tmp/private", "/originals/url"),
        ("secretEnv.MAILTABLE_SECRET_KEYS=null", "MAILTABLE_SECRET_KEYS"),
        ("env.MAILTABLE_KAFKA_PASSWORD=hunter2", "secretEnv"),
        ("services.loader.env.WAREHOUSE=mysql://me:hunter2@db/x", "secretEnv"),
        ("ingress.enabled=true", "ingress.host"),
    ],
)
def test_invalid_value_is_rejected_by_name(change, expected_text):
    error = run_helm("template", CHART, *MINIMAL_VALUES, "--set", change, code=1)
    assert expected_text in error
    assert "hunter2" not in error


def test_only_enabled_objects_are_rendered():
    default_kinds = {"Deployment", "Service", "ServiceAccount", "PodDisruptionBudget"}
    assert set(render_chart(*MINIMAL_VALUES)) == default_kinds | {"Job"}
    assert set(render_chart(*MINIMAL_VALUES, "--set", "migration.enabled=false")) == default_kinds


def test_service_values_and_autoscaled_replicas():
    deployments = render_chart(*COMPLETE_VALUES)["Deployment"]
    envs = {name: get_container(manifest)["env"] for name, manifest in deployments.items()}

    assert [n for n, env in envs.items() if "mailboxes" in str(env)] == ["mailtable-collector"]
    counted = {name for name, manifest in deployments.items() if "replicas" in manifest["spec"]}
    assert counted == {"mailtable-collector", "mailtable-sla"}
    env = {entry["name"]: entry.get("value") for entry in envs["mailtable-sla"]}
    assert set(env) <= set(map(get_variable_name, Settings.model_fields))
    settings = Settings.from_env(env)
    assert settings.max_message_bytes == 100_000_000
    assert settings.public_url == "https://mailtable.example.com"


def test_pod_memory_limit_exceeds_parser_limits():
    loader = get_container(render_chart(*MINIMAL_VALUES)["Deployment"]["mailtable-loader"])
    parsers = Settings.from_env({e["name"]: e.get("value") for e in loader["env"]}).parsers
    limit = int(loader["resources"]["limits"]["memory"].removesuffix("Gi")) * 1024**3
    assert limit > parsers * MAX_MEMORY_BYTES


def test_network_policy_without_peers_denies_ingress():
    [policy] = render_chart(*MINIMAL_VALUES, "--set", "networkPolicy.enabled=true")[
        "NetworkPolicy"
    ].values()
    assert policy["spec"]["policyTypes"] == ["Ingress"]
    assert "ingress" not in policy["spec"]


def test_monitoring_objects_match_their_sources_and_keda_queries_parse(tmp_path):
    objects = render_chart(*COMPLETE_VALUES)

    rules = YAML(typ="safe").load(CHART / "files/alerts.yaml")
    assert objects["PrometheusRule"]["mailtable"]["spec"] == rules
    dashboard = (CHART / "files/dashboard.json").read_text()
    assert objects["ConfigMap"]["mailtable-dashboard"]["data"] == {"mailtable.json": dashboard}
    triggers = [scaled["spec"]["triggers"][0] for scaled in objects["ScaledObject"].values()]
    queries = [{"record": f"q{n}", "expr": t["metadata"]["query"]} for n, t in enumerate(triggers)]
    (tmp_path / "rules").write_text(json.dumps({"groups": [{"name": "keda", "rules": queries}]}))
    assert b"2 rules" in subprocess.check_output(["promtool", "check", "rules", tmp_path / "rules"])


def test_kubernetes_accepts_every_object_and_admits_every_pod_as_restricted(api, namespace):
    for kind, api_version in OPERATORS_KINDS.items():
        register_custom_resource(api, kind, api_version)
    release = "longest" * 7 + "name"
    cluster_options = ("--kubeconfig", api.kubeconfig, "-n", namespace)

    run_helm("install", release, CHART, *COMPLETE_VALUES, *cluster_options, "--no-hooks")

    for job in render_chart(*COMPLETE_VALUES, "-n", namespace, release=release)["Job"].values():
        api.call(f"/apis/batch/v1/namespaces/{namespace}/jobs", job)
    workloads = api.call(f"/apis/apps/v1/namespaces/{namespace}/deployments")["items"]
    workloads += api.call(f"/apis/batch/v1/namespaces/{namespace}/jobs")["items"]
    assert {get_container(w)["name"] for w in workloads} == SERVICES | {"migrate", "definitions"}
    for workload in workloads:
        pod = workload["spec"]["template"]
        pod["metadata"]["name"] = workload["metadata"]["name"]
        api.call(f"/api/v1/namespaces/{namespace}/pods", pod)

    def select_containers(selector):
        labels = ",".join(f"{key}={value}" for key, value in selector.items())
        pods = api.call(f"/api/v1/namespaces/{namespace}/pods", labelSelector=labels)["items"]
        return {pod["spec"]["containers"][0]["name"] for pod in pods}

    console, metrics = api.call(f"/api/v1/namespaces/{namespace}/services")["items"]
    assert select_containers(console["spec"]["selector"]) == {"console"}
    assert select_containers(metrics["spec"]["selector"]) >= SERVICES


@pytest.mark.extended
@pytest.mark.parametrize("deployment", ["kafka"], indirect=True)
def test_installed_commands_and_environment_load_mail(api, namespace, deployment, s3, containers):
    env = deployment.env | s3.create_bucket_env()
    secret = {
        "database-url": env.pop("MAILTABLE_DATABASE_URL"),
        "secret-keys": env.pop("MAILTABLE_SECRET_KEYS"),
        "s3": env.pop("MAILTABLE_S3_SECRET_ACCESS_KEY"),
    }
    secrets = f"/api/v1/namespaces/{namespace}/secrets"
    api.call(secrets, {"metadata": {"name": "mailtable"}, "stringData": secret})
    del env["MAILTABLE_HOME"]
    values = {
        "kafka": {"servers": [env.pop("MAILTABLE_KAFKA_SERVERS")]},
        "originals": {"url": env.pop("MAILTABLE_ORIGINALS_URL")},
        "env": env,
        "secretEnv": {"MAILTABLE_S3_SECRET_ACCESS_KEY": {"name": "mailtable", "key": "s3"}},
        "definitions": {"configMap": "feeds"},
    }
    (deployment.directory / "values.json").write_text(json.dumps(values))
    deployment.write_definitions()

    def resolve_env_value(entry):
        if "value" in entry:
            return entry["value"]
        reference = entry["valueFrom"]["secretKeyRef"]
        stored = api.call(f"{secrets}/{reference['name']}")["data"][reference["key"]]
        return b64decode(stored).decode()

    def start_container(container):
        mounts = {mount["name"]: mount["mountPath"] for mount in container["volumeMounts"]}
        mount = mounts.get("definitions", "\0")
        arguments = [
            argument.replace(mount, str(deployment.directory)) for argument in container["args"]
        ]
        return containers.start(
            arguments, {e["name"]: resolve_env_value(e) for e in container["env"]}
        )

    with ThreadPoolExecutor(1) as thread:
        options = ("-f", deployment.directory / "values.json", "--kubeconfig", api.kubeconfig)
        options += ("-n", namespace, "--timeout=2m")
        install = thread.submit(run_helm, "install", "mailtable", CHART, *MINIMAL_VALUES, *options)
        for job in ("migrate", "definitions"):
            path = f"/apis/batch/v1/namespaces/{namespace}/jobs/mailtable-{job}"
            container = get_container(wait_until(lambda path=path: api.call(path), 90))
            assert start_container(container).wait() == 0, deployment.read_log()
            complete_job(api, path)
        assert "STATUS: deployed" in install.result()
    deployments = api.call(f"/apis/apps/v1/namespaces/{namespace}/deployments")["items"]
    running = {
        start_container(container): container for container in map(get_container, deployments)
    }

    assert {container["args"][1] for container in running.values()} == SERVICES
    for process, container in running.items():
        for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
            containers.wait_for_probe(process, container[probe]["httpGet"]["path"])
    containers.assert_mail_loads()
    deployment.stop()
    assert [process.returncode for process in running] == [0] * len(SERVICES)
