format: 1
owner: asha
budgets:
  loadout: 1500
  wake: 2500
