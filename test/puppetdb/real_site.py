"""Compiles every node of a prepared site through a server, twice, with real answers in place of its puppetdb_query.

    real_site.py SERVER SITE

SITE is a folder that the suite "sites" has checked out. Run it only on a machine that can be thrown away.
Under with-puppetdb it does so again with that PuppetDB as the backend, and compares the catalogs.
"""

import http.client
import json
import os
import shutil
import ssl
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path
from urllib.parse import quote, urlencode

PORT = 18140
server, site = os.path.realpath(sys.argv[1]), Path(sys.argv[2]).resolve()
os.chdir(site)
if Path("prepare.sh").exists():
    subprocess.run(["sh", "-e", "prepare.sh"], check=True)
shutil.rmtree("envs/production/functions")
nodes = {file.stem: json.loads(file.read_text()) for file in sorted(Path("facts").glob("*.json"))}
home = Path(tempfile.mkdtemp())
settings = ["--confdir", str(home), "--environmentpath", str(site / "envs"), "--vardir", str(home / "var"), "--key_type", "ec"]
for name, paths in json.loads(Path("site.json").read_text())["arguments"].items():
    settings += [f"--{name}", ":".join(str(site / path) for path in paths.split(":"))]


def catalog(node):
    """Returns a node's resources by their references, or the server's error."""
    keys = home / "nodes"
    if not (keys / f"certs/{node}.pem").exists():
        subprocess.run([server, "ca", "generate", node, *settings, "--ssldir", keys], check=True, stdout=subprocess.DEVNULL)
    context = ssl.create_default_context(cafile=keys / "certs/ca.pem")
    context.load_cert_chain(keys / f"certs/{node}.pem", keys / f"private_keys/{node}.pem")
    connection = http.client.HTTPSConnection("localhost", PORT, context=context)
    form = {"environment": "production", "facts_format": "application/json", "facts": quote(json.dumps({"name": node, "values": nodes[node]}))}
    connection.request("POST", f"/puppet/v3/catalog/{node}", urlencode(form), {"Accept": "*/*"})
    answer = json.load(connection.getresponse())
    return answer.get("message") or {f"{r['type']}[{r['title']}]": r.get("parameters") for r in answer["resources"]}


def compile_twice(settle):
    """The first round stores each node, so that the second sees the whole fleet."""
    log = home / "log"
    command = [server, "serve", "--certname", "localhost", "--bindaddress", "127.0.0.1", "--serverport", str(PORT), *settings]
    with log.open("w") as output, subprocess.Popen(command, stderr=output) as process:
        try:
            while "listening" not in log.read_text():
                if process.poll() is not None:
                    sys.exit(log.read_text())
                time.sleep(0.1)
            for node in nodes:
                catalog(node)
            settle()
            return {node: catalog(node) for node in nodes}
        finally:
            process.terminate()


def wait_for_puppetdb():
    status = os.environ["PUPPETDB_URL"] + "/status/v1/services/puppetdb-status"
    while json.load(urllib.request.urlopen(status))["status"]["queue_depth"]:
        time.sleep(1)


ours = compile_twice(lambda: None)
faults = [f"{node}: {found}" for node, found in ours.items() if isinstance(found, str)]
seeing = [node for node, found in ours.items() if sum(other in json.dumps(found) for other in nodes) > 1]
print(f"{len(nodes) - len(faults)} of {len(nodes)} nodes compile, and {len(seeing)} name others; the site is {Path('sources.tsv').read_text().split()[1]}")
if "PUPPETDB_URL" in os.environ and not faults:
    (home / "puppetdb.conf").write_text(f"[main]\nserver_urls = {os.environ['PUPPETDB_URL']}\nserver_url_timeout = 300\n")
    for node, theirs in compile_twice(wait_for_puppetdb).items():
        if isinstance(theirs, str):
            faults.append(f"{node}, with PuppetDB: {theirs}")
        else:
            faults += [f"{node}: {name} differs" for name in {*theirs, *ours[node]} if theirs.get(name) != ours[node].get(name)][:5]
    print(f"with PuppetDB's answers there are {len(faults)} differences")
sys.exit("\n".join(faults) or 0)
