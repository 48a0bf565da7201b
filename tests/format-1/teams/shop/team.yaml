format: 1
id: team-gm4dbxd7
name: shop
members:  # a role is admin, reviewer or member
  - {id: asha, role: admin, emails: [asha@example.com], handle: ""}
