name: recipes
description: A stack file for each recipe. Copy the settings of any into your own
runtime: python
