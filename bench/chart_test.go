package main

import (
	"flag"
	"fmt"
	"html"
	"math"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "draw docs/performance.svg anew from the page's table")

// ratioRow finds the name and the ratio in a row of the table below the chart.
var ratioRow = regexp.MustCompile(`(?m)^\| ([^|]+) \|(?:[^|]*\|){3} ([\d.]+)× \|(?:[^|]*\|){2}$`)

// chart draws a bar for each row, on a logarithmic scale up to 10,000.
func chart(rows [][]string) string {
	const left, decade, top, step = 330, 100, 16, 24
	bottom := top + step*len(rows)
	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 780 %d" font-family="sans-serif" font-size="13" role="img">`+"\n", bottom+28)
	svg.WriteString("<title>How many times faster bunraku is than its peer</title>\n<rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n")
	for power, label := range []string{"1×", "10×", "100×", "1,000×", "10,000×"} {
		fmt.Fprintf(&svg, `<path d="M%d %dV%d" stroke="#ccc"/><text x="%[1]d" y="%[4]d" text-anchor="middle">%s</text>`+"\n", left+power*decade, top-6, bottom, bottom+18, label)
	}
	for i, row := range rows {
		times, _ := strconv.ParseFloat(row[2], 64)
		width, y := int(decade*math.Log10(max(times, 1))), top+i*step
		fmt.Fprintf(&svg, `<text x="%d" y="%d" text-anchor="end">%s</text>`, left-8, y+13, html.EscapeString(row[1]))
		fmt.Fprintf(&svg, `<rect x="%d" y="%d" width="%d" height="17" fill="#2f6690"/>`, left, y, width)
		fmt.Fprintf(&svg, `<text x="%d" y="%d">%s×</text>`+"\n", left+width+6, y+13, row[2])
	}
	return svg.String() + "</svg>\n"
}

func TestTheChartShowsTheTable(t *testing.T) {
	const path = "../docs/performance.svg"
	page, err := os.ReadFile("../docs/performance.md")
	_, belowChart, _ := strings.Cut(string(page), "(performance.svg)")
	rows := ratioRow.FindAllStringSubmatch(belowChart, -1)
	if len(rows) == 0 {
		t.Fatalf("the page has no table of ratios: %v", err)
	}
	if *update {
		if err := write(path, chart(rows)); err != nil {
			t.Fatal(err)
		}
	}
	if drawn, err := os.ReadFile(path); string(drawn) != chart(rows) {
		t.Errorf("%s is not the table's chart (%v); run: go test ./bench -update", path, err)
	}
}
