<?xml version="1.0"?>
<note id="1"><to>Ann</to><!-- short --><body>tea &amp; cake</body></note>
