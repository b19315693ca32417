"""Reads the conformance suite's fleet through pypuppetdb, from the port in the first argument."""

import sys

import pypuppetdb
from pypuppetdb.QueryBuilder import EqualsOperator

WEB, DB = "web01.example.com", "db01.example.com"


def expect(what, got, want):
    if got != want:
        sys.exit(f"pypuppetdb: {what} is {got!r}, not {want!r}")


db = pypuppetdb.connect(host="127.0.0.1", port=int(sys.argv[1]))
expect("the version", db.current_version(), "7.12.1")
nodes = {node.name: node for node in db.nodes(with_status=True, unreported=24)}
expect("the number of nodes", len(nodes), 11)
expect("a failed node", (nodes[DB].status, nodes[DB].events["failures"]), ("failed", 1))
expect("a silent node", nodes["win01.example.com"].status, "unreported")
web = db.node(WEB)
expect("a fact", web.fact("os").value["family"], "Debian")
expect("a resource", web.resource("Service", "nginx").parameters["ensure"], "running")
expect("the environments", sorted(row["name"] for row in db.environments()), ["production", "staging"])
expect("a fact's name", "uptime_days" in db.fact_names(), True)
catalog = db.catalog(WEB)
expect("a relationship", "File[conf] - notifies - Service[nginx]" in [str(edge) for edge in catalog.get_edges()], True)
reports = list(db.reports(query=EqualsOperator("certname", WEB), order_by='[{"field": "end_time", "order": "desc"}]', limit=2, include_total=True))
expect("a page of reports", ([report.status for report in reports], db.total), (["changed", "failed"], 4))
expect("a report's events", sorted(event.item["property"] for event in reports[0].events()), ["content", "mode"])
expect("the inventory", [row.trusted["hostname"] for row in db.inventory(query=EqualsOperator("facts.role", "lb"))], ["lb01"])
expect("a metric", db.metric("puppetlabs.puppetdb.population:name=num-nodes")["Value"], 11)
print("pypuppetdb reads the fleet")
