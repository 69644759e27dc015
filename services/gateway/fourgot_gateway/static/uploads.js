// Says what the server would say about the chosen files, before they are sent.

const field = document.getElementById("files");
const { most, megabytes } = field.dataset;

field.addEventListener("change", () => {
  const files = [...field.files];
  const large = files.find((file) => file.size > megabytes * 1024 * 1024);
  let problem = "";
  if (files.length > most) problem = `That is more than ${most} files. Choose fewer.`;
  if (large) problem = `${large.name} is too large: a file can have ${megabytes} MB.`;
  field.setCustomValidity(problem);
  field.reportValidity();
});
