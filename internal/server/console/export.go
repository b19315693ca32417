package console

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"bunraku/internal/query"
	"bunraku/internal/value"
)

// exportNodes sends every row of the list as a file.
func exportNodes(r *request) error {
	format := r.Param("format")
	if format != "csv" && format != "json" {
		return badRequest("The list is exported as csv or json, not as %.40q.", format)
	}
	chosen, err := chosenNodes(r)
	if err != nil {
		return err
	}
	nodes, err := listNodes(r, chosen)
	if err != nil {
		return err
	}
	names, hidden := value.Strings([]string{"certname", "status", "environment", "last_seen"}), []bool{}
	for _, path := range r.Params("column") {
		names, hidden = append(names, value.String("facts."+path)), append(hidden, namesSecret(path))
	}
	hide, lines := secretsIn(nil), make([]value.Array, len(nodes))
	for i, n := range nodes {
		lines[i] = append(value.Strings([]string{n.Name, strings.Join(n.States, ","), n.Environment}), value.Undef)
		if !n.Seen.IsZero() {
			lines[i][3] = value.String(n.Seen.Format(time.RFC3339))
		}
		for j, v := range n.values {
			shown, _ := hide.Redact(v, hidden[j])
			lines[i] = append(lines[i], plain(shown))
		}
	}
	r.w.Header().Set("Content-Disposition", `attachment; filename="nodes.`+format+`"`)
	if format == "csv" {
		r.send(http.StatusOK, "text/csv; charset=utf-8", asCSV(slices.Insert(lines, 0, names)))
	} else {
		r.send(http.StatusOK, "application/json", asJSON(names, lines))
	}
	return nil
}

func asCSV(lines []value.Array) (out []byte) {
	for _, line := range lines {
		cells := make([]string, len(line))
		for i, v := range line {
			cells[i] = query.CSVCell(v)
		}
		out = append(out, strings.Join(cells, ",")+"\n"...)
	}
	return out
}

func asJSON(names value.Array, lines []value.Array) []byte {
	rows := make(value.Array, len(lines))
	for i, line := range lines {
		row := value.NewHash(len(names))
		for j, v := range line {
			row.Set(names[j], v)
		}
		rows[i] = row
	}
	return []byte(query.CellText(rows) + "\n")
}
