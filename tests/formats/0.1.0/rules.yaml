version: 1
words:
  other: stranger*
rules:
  trespass:
    about: Opening what belongs to someone else.
    when: open + $other
