additionalPrometheusRulesMap: {}
