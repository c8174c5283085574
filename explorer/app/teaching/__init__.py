"""What a lesson is made of, and how it is shown. The lessons themselves are in lessons/."""
