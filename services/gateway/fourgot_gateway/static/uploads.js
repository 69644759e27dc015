// Says what the server would say about the chosen files, before they are sent.

const field = document.getElementById("files");
const { most, megabytes, tooMany, tooLarge } = field.dataset;

field.addEventListener("change", () => {
  const files = [...field.files];
  const large = files.find((file) => file.size > megabytes * 1024 * 1024);
  let problem = "";
  if (files.length > most) problem = tooMany;
  if (large) problem = tooLarge.replace("{}", () => large.name);
  field.setCustomValidity(problem);
  field.reportValidity();
});
