package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const checkout = "../.."

func mustRead(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

func pages(t *testing.T) []string {
	t.Helper()
	manual, _ := filepath.Glob(filepath.Join(checkout, "docs/*.md")) // the pattern is sound
	if len(manual) == 0 {
		t.Fatal("there is no manual")
	}
	return append(manual, filepath.Join(checkout, "README.md"))
}

func blocksOf(t *testing.T, page, language string) (blocks []string) {
	t.Helper()
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(mustRead(t, page), -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

func anchorsOf(t *testing.T, page string) (anchors []string) {
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(strings.ToLower(mustRead(t, page)), -1) {
		anchors = append(anchors, strings.ReplaceAll(regexp.MustCompile(`[^\w -]`).ReplaceAllString(heading[1], ""), " ", "-"))
	}
	return anchors
}

func TestEveryLinkInThePagesLeadsSomewhere(t *testing.T) {
	for _, page := range pages(t) {
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`).FindAllStringSubmatch(mustRead(t, page), -1) {
			target := page
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			if _, err := os.Stat(target); err != nil || link[2] != "" && !slices.Contains(anchorsOf(t, target), link[2]) {
				t.Errorf("%s has a broken link: %s", page, link[0])
			}
		}
	}
}

func TestThePagesGoCodeIsFromTheExamples(t *testing.T) {
	var examples string
	files, _ := filepath.Glob(filepath.Join(checkout, "scenarios/warrentest/examples/*.go")) // the pattern is sound
	for _, file := range files {
		examples += mustRead(t, file)
	}
	for _, page := range pages(t) {
		for _, block := range blocksOf(t, page, "go") {
			if !strings.Contains(examples, block) {
				t.Errorf("%s has code that no example runs:\n%s", page, block)
			}
		}
	}
}
