# The three checks run side by side; the verdict waits for them and gets all their findings.

disks: &check
  description: Call the tool named disks first. Is a file system nearly full?
  expected_output: One sentence with the figures that matter.
  agent: operator
  async_execution: true
  tools: [custom:disks]

memory:
  <<: *check
  description: Call the tool named memory first. Is little available, or is swap in use?
  tools: [custom:memory]

load:
  <<: *check
  description: Call the tool named load first. Is it higher than the number of processors?
  tools: [custom:load]

verdict:
  description: >
    The complaint is: {symptom}.
    Decide whether the findings explain it. If they don't, say so.
  expected_output: The likely cause, the evidence and one next step, in three lines.
  agent: lead
