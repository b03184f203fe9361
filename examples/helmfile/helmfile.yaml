releases:
  - name: motto
    chart: ./chart
    values:
      - text: one up
