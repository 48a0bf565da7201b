format: 1
owner: asha
commit: own
budgets:
  loadout: 1500
  wake: 2500
  recall: 600
  scenario: 800
  profile: 600
