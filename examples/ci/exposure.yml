name: Exposure

on: [push, pull_request]

permissions:
  contents: read
  security-events: write

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - run: npm ci
      - name: Start the server
        run: |
          npm start &
          curl --silent --output /dev/null --retry 30 --retry-delay 1 --retry-connrefused http://127.0.0.1:3000/
      - name: Check what each caller can reach
        run: >
          npx mcp-exposure check
          --format junit --output exposure.xml
          --format sarif --output exposure.sarif
          --format html --output exposure.html
          --format github
        env:
          ADMIN_TOKEN: ${{ secrets.ADMIN_TOKEN }}
          VIEWER_TOKEN: ${{ secrets.VIEWER_TOKEN }}
      - if: ${{ !cancelled() && hashFiles('exposure.sarif') != '' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: exposure.sarif
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: exposure
          path: exposure.*
