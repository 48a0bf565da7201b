format: 1
id: team-4n7cq0xe
members:
  - {id: asha, emails: [asha@example.com], handle: asha, role: admin}
  - {id: mei, emails: [mei@example.com], handle: mei, role: reviewer}
  - {id: ravi, emails: [ravi@example.com], handle: ravi, role: member}
