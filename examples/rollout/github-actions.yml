# Copy to .github/workflows/ in the repository of a Pulumi program.
name: pulumi

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read
  pull-requests: write

concurrency: pulumi-${{ github.ref }}

env:
  PULUMI_ACCESS_TOKEN: ${{ secrets.PULUMI_ACCESS_TOKEN }}
  STACK: acme/shop/prod
  # Your copy of this repository, at a tag: git+https://github.com/acme/k8s-guard@v0.1.0
  K8S_GUARD: ${{ vars.K8S_GUARD }}

defaults:
  run:
    shell: bash

jobs:
  pulumi:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: pulumi/actions@v6
      - name: Install the pack and the program's dependencies
        run: |
          pipx install "$K8S_GUARD"
          pulumi install

      - name: Post the report
        if: github.event_name == 'pull_request'
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.number }}
        run: |
          state="$RUNNER_TEMP/state.json" plan="$RUNNER_TEMP/plan.json" report="$RUNNER_TEMP/report.md"
          pulumi stack export --stack "$STACK" > "$state"
          # The next step gives the verdict, and shows why a preview fails.
          pulumi preview --stack "$STACK" --json --show-sames > "$plan" || true
          k8s-guard check --state "$state" --plan "$plan" --format markdown > "$report" || true
          [ -s "$report" ] || echo "k8s-guard: the preview failed. The job's log has the cause." > "$report"
          gh pr comment "$NUMBER" --body-file "$report"

      # Only a preview can refuse a deletion, so it always comes before the update.
      - name: Preview with the pack
        run: pulumi preview --stack "$STACK" --policy-pack "$(k8s-guard path)"

      - name: Update
        if: github.event_name == 'push'
        run: pulumi up --yes --stack "$STACK" --policy-pack "$(k8s-guard path)"
