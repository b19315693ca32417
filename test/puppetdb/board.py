"""Opens Puppetboard's pages on the conformance suite's fleet, at the port in the first argument."""

import importlib.metadata
import json
import os
import sys
import tempfile
import urllib.request

port, node = int(sys.argv[1]), "db01.example.com"
with tempfile.NamedTemporaryFile("w", suffix=".py") as settings:
    settings.write(f"PUPPETDB_HOST = '127.0.0.1'\nPUPPETDB_PORT = {port}\nENABLE_CATALOG = True\nENABLE_CLASS = True\n")
    settings.write("SECRET_KEY = 'for this test'\nWTF_CSRF_ENABLED = False\nOFFLINE_MODE = True\n")
    settings.flush()
    os.environ["PUPPETBOARD_SETTINGS"] = settings.name
    from puppetboard.app import app

with urllib.request.urlopen(f"http://127.0.0.1:{port}/pdb/query/v4/nodes/{node}") as answer:
    report = json.load(answer)["latest_report_hash"]
table = "?draw=1&start=0&length=10"
pages = {
    "/": node,
    "/*/": node,
    "/nodes": node,
    "/nodes?status=failed": node,
    f"/node/{node}": "Facts",
    "/failures": "no space left on device",
    "/facts": "uptime_days",
    f"/fact/role/json{table}": node,
    f"/node/{node}/facts/json{table}": "mountpoints",
    "/inventory": "Hostname",
    f"/inventory/json{table}": node,
    f"/reports/json{table}": node,
    f"/report/{node}/{report}": "no space left on device",
    f"/catalogs/json{table}": node,
    f"/catalog/{node}": "postgresql",
    f"/catalogs/compare/{node}...db02.example.com": "stock",
    "/classes": "Class",
    "/daily_reports_chart.json": "failed",
    "/radiator": "Total",
    "/*/radiator": "Total",
    "/metrics": "num-nodes",
    "/metric/puppetlabs.puppetdb.population:name=num-nodes": "11",
}
browser = app.test_client()
answers = {path: browser.get(path, buffered=True) for path in pages}
pages["the query page"] = node
answers["the query page"] = browser.post("/query", buffered=True, data={"query": 'nodes[certname] { latest_report_status = "failed" }', "endpoints": "pql"})
failed = [path for path, wanted in pages.items() if answers[path].status_code != 200 or wanted not in answers[path].text]
for path in failed:
    print(f"Puppetboard: {path} has the status {answers[path].status_code}, or lacks {pages[path]!r}", file=sys.stderr)
print(f"Puppetboard {importlib.metadata.version('puppetboard')} shows {len(pages) - len(failed)} of {len(pages)} pages")
sys.exit(bool(failed))
