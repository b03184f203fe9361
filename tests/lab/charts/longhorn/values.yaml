persistence: {defaultClass: true}
