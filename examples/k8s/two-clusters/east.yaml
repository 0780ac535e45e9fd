id: east
# Preferred: east takes the role back once it is healthy.
priority: 1
