name: Test and publish

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  linux:
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.14"]
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
          cache: pip
      - name: Install the sandbox and the accessibility checker
        run: |
          sudo apt-get update && sudo apt-get install -y bubblewrap
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
          make axe
      - run: python -m pip install -r requirements.txt
      - run: python -m pip install --no-deps -e .
      - run: python -m ruff check . && python -m ruff format --check . && python -m mypy
      - run: python -m kmcourse build
      - run: python -m pytest -n auto
      - uses: actions/upload-pages-artifact@v4
        if: matrix.python == '3.11'
        with:
          path: _build/html

  # Neither this job nor the next blocks publishing.
  macos-windows:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
          cache: pip
      - run: python -m pip install -r requirements.txt
      - run: python -m pip install --no-deps -e .
      - run: python -m kmcourse build
      - run: python -m pytest -n auto

  colab-versions:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: .github/test-colab-versions.sh "$RUNNER_TEMP/colab" -n auto

  publish:
    if: github.event_name == 'push'
    needs: linux
    runs-on: ubuntu-latest
    permissions:
      contents: write
      id-token: write
      pages: write
    environment:
      name: github-pages
      url: ${{ steps.pages.outputs.page_url }}
    steps:
      - id: pages
        uses: actions/deploy-pages@v4
      - uses: actions/download-artifact@v5
        with:
          name: github-pages
      - name: Push the plain notebooks to the branch that the Colab buttons open
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          tar -xf artifact.tar && cd _sources
          gh auth setup-git
          git init --quiet && git add '*.ipynb'
          git -c user.name=kmcourse -c user.email=kmcourse@localhost commit --quiet -m "Notebooks of $GITHUB_SHA"
          git push --force "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" HEAD:refs/heads/notebooks
