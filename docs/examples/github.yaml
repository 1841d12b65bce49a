# Save as .github/workflows/warren.yaml
name: warren
on: [push, pull_request]
env:
  # Pin a version: shards that differ in it do not merge.
  WARREN: github.com/warren/warren/cmd/warren@latest
jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with: {go-version: stable}
      - run: go install "$WARREN"
      # Exit codes 1 and 3 are left for the merge to judge.
      - run: |
          mkdir warren-out
          warren run scenarios/ --seeds 10000 --seed-from "$GITHUB_SHA" --shard "$SHARD/4" --json > "warren-out/shard-$SHARD.json" || test $? -ne 2
        env:
          SHARD: ${{ matrix.shard }}
      - uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: warren-out
  merge:
    needs: shard
    # Also after a shard has failed, since a skipped job would count as passed.
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/setup-go@v6
        with: {go-version: stable}
      - run: go install "$WARREN"
      - uses: actions/download-artifact@v5
      - run: warren merge shard-*/shard-*.json --junit results.xml --markdown "$GITHUB_STEP_SUMMARY"
