ALTER TABLE files ADD pieces INTEGER; -- how many a sound is heard in
ALTER TABLE files ADD pages INTEGER; -- of a PDF
